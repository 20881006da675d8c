package table

import (
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// shape is how a node of a Parquet schema looks in JSON.
type shape int

const (
	scalar  shape = iota
	record        // an object of its children
	wrapper       // only its child: the groups that Parquet puts around lists and maps
	entry         // a key and a value of a map
)

type node struct {
	name                   string
	shape                  shape
	repeated               bool
	definition, repetition int // the levels at which it is present, and starts another item
	first, last            int // its leaves
	logical                format.LogicalTypeValue
	children               []node
}

func newNode(column *parquet.Column) node {
	n := node{
		name: column.Name(), repeated: column.Repeated(), first: column.Index(), last: column.Index(),
		definition: column.MaxDefinitionLevel(), repetition: column.MaxRepetitionLevel(),
	}
	if logical := column.Type().LogicalType(); logical != nil {
		n.logical = logical.Value
	}
	if column.Leaf() {
		return n
	}
	for _, child := range column.Columns() {
		n.children = append(n.children, newNode(child))
	}
	item := &n.children[0]
	n.shape, n.first, n.last = record, item.first, n.children[len(n.children)-1].last
	if len(n.children) > 1 || !item.repeated {
		return n
	}
	switch n.logical.(type) {
	case *format.ListType:
		n.shape = wrapper
		// Old writers have no group around the item, and mark that by these names.
		if len(item.children) == 1 && item.name != "array" && !strings.HasSuffix(item.name, "_tuple") {
			item.shape = wrapper
		}
	case *format.MapType:
		if n.shape = wrapper; len(item.children) == 2 {
			item.shape = entry
		}
	}
	return n
}

// assembler rebuilds nested values from the levels of their leaves (Melnik et al. 2010, Dremel).
type assembler struct {
	leaves  [][]parquet.Value // what is left of one row
	out     []byte
	badText bool
}

func (a *assembler) write(n *node) {
	present := a.leaves[n.first][0].DefinitionLevel() >= n.definition
	if !present {
		for leaf := n.first; leaf <= n.last; leaf++ {
			a.leaves[leaf] = a.leaves[leaf][1:]
		}
	}
	switch {
	case n.repeated:
		brackets := "[]"
		if n.shape == entry {
			brackets = "{}"
		}
		a.out = append(a.out, brackets[0])
		for present {
			a.writeOne(n)
			rest := a.leaves[n.first]
			if present = len(rest) > 0 && rest[0].RepetitionLevel() >= n.repetition; present {
				a.out = append(a.out, ',')
			}
		}
		a.out = append(a.out, brackets[1])
	case present:
		a.writeOne(n)
	default:
		a.out = append(a.out, "null"...)
	}
}

func (a *assembler) writeOne(n *node) {
	switch n.shape {
	case scalar:
		a.writeScalar(a.leaves[n.first][0], n.logical)
		a.leaves[n.first] = a.leaves[n.first][1:]
	case wrapper:
		a.write(&n.children[0])
	case entry:
		start := len(a.out)
		if a.write(&n.children[0]); a.out[start] != '"' {
			a.out = appendQuoted(a.out[:start], string(a.out[start:]))
		}
		a.out = append(a.out, ':')
		a.write(&n.children[1])
	case record:
		before := byte('{')
		for i := range n.children {
			a.out = append(appendQuoted(append(a.out, before), strings.ToValidUTF8(n.children[i].name, "\ufffd")), ':')
			a.write(&n.children[i])
			before = ','
		}
		a.out = append(a.out, '}')
	}
}
