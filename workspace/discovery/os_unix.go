//go:build unix

package discovery

import "syscall"

// openFolder refuses anything but a folder, and spares the calls with which os
// would make the descriptor non-blocking.
const openFolder = syscall.O_RDONLY | syscall.O_DIRECTORY | syscall.O_NONBLOCK
