package chat

import (
	"slices"
	"strings"
	"sync"
)

const (
	cacheGenerationBytes = 8 << 20
	cacheEntryOverhead   = 96 // the map's share of an entry, roughly
)

// cache remembers the ids of recent pieces of text, in two generations: when the newer is full the
// older is dropped, so whatever is still in use survives. The zero value is ready to use.
type cache struct {
	mutex        sync.Mutex
	newer, older map[string][]int32
	newerBytes   int
}

// get returns ids that the caller must not change.
func (c *cache) get(piece string) ([]int32, bool) {
	c.mutex.Lock()
	ids, isNew := c.newer[piece]
	oldIDs, isOld := c.older[piece]
	c.mutex.Unlock()
	if !isNew && isOld {
		c.put(piece, oldIDs)
		return oldIDs, true
	}
	return ids, isNew
}

func (c *cache) put(piece string, ids []int32) {
	size := len(piece) + 4*len(ids) + cacheEntryOverhead
	if size > cacheGenerationBytes {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.newer == nil || c.newerBytes+size > cacheGenerationBytes {
		c.newer, c.older, c.newerBytes = map[string][]int32{}, c.newer, 0
	}
	// The copies let go of the whole prompt that piece is part of, and of the spare room in ids.
	c.newer[strings.Clone(piece)] = slices.Clone(ids)
	c.newerBytes += size
}
