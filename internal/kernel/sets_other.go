//go:build !amd64 && !arm64

package kernel

func assemblySets() []set { return nil }

func pause() {}
