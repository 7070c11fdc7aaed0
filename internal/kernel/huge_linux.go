package kernel

import "golang.org/x/sys/unix"

// adviseHuge asks for huge pages, which make streaming through weights faster.
// Where the kernel declines, ordinary pages do.
func adviseHuge(mem []byte) {
	const huge = 2 << 20
	if skip := int(-address(mem) & (huge - 1)); len(mem) >= skip+huge {
		_ = unix.Madvise(mem[skip:][:(len(mem)-skip)&^(huge-1)], unix.MADV_HUGEPAGE)
	}
}
