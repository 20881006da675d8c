package run

import (
	"errors"
	"fmt"
	"syscall"
)

// AdviseRoom adds to the error of a full disk that nothing is lost. Any other is given back as it is.
func AdviseRoom(err error) error {
	if !NoRoom(err) {
		return err
	}
	return fmt.Errorf("%w; make room, and the same command resumes the run", err)
}

// NoRoom reports whether err is that of a full disk.
func NoRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
