package kernel

import "golang.org/x/sys/unix"

// adviseHuge asks for huge pages, which make streaming through weights faster.
// Where the kernel declines, ordinary pages do.
func adviseHuge(mem []byte) { _ = unix.Madvise(mem, unix.MADV_HUGEPAGE) }
