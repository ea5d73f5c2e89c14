// Package cache keeps the programs that gorun has built or been sent, in a folder private to the
// user. Each entry is a folder of its own, and goes when it has not been used for a week.
package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const keepFor = 7 * 24 * time.Hour

// Folder returns tutti in the user's cache folder or, for a user who has none, in the temporary one.
func Folder() (string, error) {
	if base, err := os.UserCacheDir(); err == nil {
		if folder := filepath.Join(base, "tutti"); makePrivate(folder) == nil {
			return folder, nil
		}
	}
	folder := filepath.Join(os.TempDir(), "tutti-"+strconv.Itoa(os.Geteuid()))
	if err := makePrivate(folder); err != nil {
		return "", fmt.Errorf("finding a folder for built programs (XDG_CACHE_HOME names another): %w", err)
	}
	return folder, nil
}

func makePrivate(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	var status unix.Stat_t
	if err := unix.Lstat(folder, &status); err != nil {
		return err
	}
	if int(status.Uid) != os.Geteuid() || status.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		return fmt.Errorf("%s is not this user's own folder", folder)
	}
	return os.Chmod(folder, 0o700)
}

// EntryName is the name of an entry's folder.
func EntryName(kind string, digest []byte) string { return fmt.Sprintf("%s-%.16x", kind, digest) }

// Entry returns the folder of an entry, makes it if need be, and marks it as used. Making one
// removes those that have gone stale.
func Entry(root, kind string, digest []byte) (string, error) {
	folder := filepath.Join(root, EntryName(kind, digest))
	if now := time.Now(); os.Chtimes(folder, now, now) == nil {
		return folder, nil
	}
	entries, _ := os.ReadDir(root) // a cache that cannot be tidied still works
	for _, entry := range entries {
		ours := strings.HasPrefix(entry.Name(), Built+"-") || strings.HasPrefix(entry.Name(), Sent+"-")
		if info, err := entry.Info(); ours && err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
	return folder, os.MkdirAll(folder, 0o700)
}

// The kinds of entry.
const (
	Built = "built" // named after its package
	Sent  = "sent"  // named after its content
)
