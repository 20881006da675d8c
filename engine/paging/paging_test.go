package paging

import (
	"slices"
	"testing"
)

func TestAContextSharedInMidPageLeavesTheRestOfThatPageToItsOwner(t *testing.T) {
	pool := NewPool(3)
	var owner Context
	pool.Extend(&owner, 18)
	sharer := pool.Share(owner, 17)
	if taken := pool.Extend(&sharer, 2) + pool.Extend(&owner, 1); taken != 1 {
		t.Errorf("took %d pages, want 1", taken)
	}
	if cells := owner.Cells(nil, 15, 19); !slices.Equal(cells, []int32{15, 16, 17, 18}) {
		t.Errorf("the owner's cells are %v", cells)
	}
	if cells := sharer.Cells(nil, 15, 19); !slices.Equal(cells, []int32{15, 16, 32, 33}) {
		t.Errorf("the sharer's cells are %v", cells)
	}
	if pool.Release(owner); pool.Free() != 0 {
		t.Errorf("%d pages are free while shared", pool.Free())
	}
	if pool.Release(sharer); pool.Free() != 3 {
		t.Errorf("%d pages are free at the end, want 3", pool.Free())
	}
}
