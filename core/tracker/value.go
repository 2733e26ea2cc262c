package tracker

import (
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// value is one JSON value of a document. The zero value is no value, and has nothing in it.
type value struct {
	document *document
	at       uint32
}

func (v value) exists() bool { return v.document != nil }
func (v value) node() *node  { return &v.document.nodes[v.at] }

// kind is the first byte of the value's text, or 0.
func (v value) kind() jsontext.Kind {
	if !v.exists() {
		return 0
	}
	return v.node().kind
}

func (v value) isObject() bool { return v.kind() == '{' }
func (v value) isList() bool   { return v.kind() == '[' }
func (v value) isString() bool { return v.kind() == '"' }
func (v value) isNull() bool   { return v.kind() == 'n' }
func (v value) isNumber() bool { return v.kind() == '-' || isDigit(byte(v.kind())) }

func (v value) isTrue() bool {
	return v.exists() && (v.kind() == 't' || isOneOf(v.word(), "true", "yes", "1"))
}

func (v value) isFalse() bool {
	return v.exists() && (v.kind() == 'f' || isOneOf(v.word(), "false", "no", "0"))
}

// json returns the value as it was written.
func (v value) json() string {
	if !v.exists() {
		return ""
	}
	return v.document.text[v.node().text.start:v.node().text.end]
}

// name returns the name under which an object holds the value.
func (v value) name() string {
	if !v.exists() || v.node().name == (span{}) {
		return ""
	}
	n := v.node()
	return v.document.unquote(n.name, n.escaped)
}

// absent reports whether the value is missing, null or blank text.
func (v value) absent() bool {
	if !v.isString() {
		return !v.exists() || v.isNull()
	}
	first := v.document.text[v.node().text.start+1]
	return !isLetter(first) && !isDigit(first) && v.word() == ""
}

// text returns a string's text or a number's digits as written, and "" for anything else.
func (v value) text() string {
	switch {
	case v.isString():
		n := v.node()
		return v.document.unquote(n.text, n.escaped)
	case v.isNumber():
		return v.json()
	}
	return ""
}

// word is text without outer spaces.
func (v value) word() string { return strings.TrimSpace(v.text()) }

// items yields a list's elements, and members an object's values. For any other value they yield nothing.
func (v value) items() iter.Seq[value]   { return v.inside('[') }
func (v value) members() iter.Seq[value] { return v.inside('{') }

func (v value) inside(kind jsontext.Kind) iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.kind() != kind {
			return
		}
		nodes := v.document.nodes
		for at := v.at + 1; at < nodes[v.at].next && yield(value{v.document, at}); {
			at = nodes[at].next
		}
	}
}

// first returns a list's first element.
func (v value) first() value {
	for item := range v.items() {
		return item
	}
	return value{}
}

// count returns how many elements a list has.
func (v value) count() (count int) {
	for range v.items() {
		count++
	}
	return count
}

// nodes returns the list of a GraphQL connection, or else the value itself.
func (v value) nodes() value {
	if v.isObject() && v.has("nodes") {
		return v.get("nodes")
	}
	return v
}

// get returns what lies at a path of folded names, such as "status.state", unless that is absent.
func (v value) get(path string) value { return field{value: v}.descend(path).value }

func (v value) has(path string) bool { return v.get(path).exists() }

// named yields the members of a folded name.
func (v value) named(folded string) iter.Seq[value] {
	return func(yield func(value) bool) {
		key := keyOf(folded)
		for member := v.search(v.at+1, folded, key); member.exists() && yield(member); {
			member = v.search(member.node().next, folded, key)
		}
	}
}

// search returns the first member of a folded name, whose keyOf is key, from a node on. Reading a board is mostly this loop.
func (v value) search(at uint32, folded string, key uint8) value {
	if !v.isObject() {
		return value{}
	}
	nodes := v.document.nodes[:v.node().next]
	for ; int(at) < len(nodes); at = nodes[at].next {
		if n := &nodes[at]; n.key == key && spells(v.document.unquote(n.name, n.escaped), folded) {
			return value{v.document, at}
		}
	}
	return value{}
}

// field is a value that was looked up in a row.
type field struct {
	value
	// twice says that the row has this name again, with another value.
	twice bool
	// indexed says that warnings give its place in a list.
	indexed bool
}

// descend follows a path of folded names, in which "0" is a list's first element.
func (f field) descend(path string) field {
	for path != "" && f.exists() {
		var step string
		step, path = cutStep(path)
		if step == "0" {
			f = field{value: f.nodes().first(), indexed: true}
		} else {
			f = field{value: f.member(step, keyOf(step)), indexed: f.indexed}
		}
	}
	if f.absent() {
		return field{}
	}
	return f
}

func cutStep(path string) (step, rest string) {
	if dot := strings.IndexByte(path, '.'); dot >= 0 {
		return path[:dot], path[dot+1:]
	}
	return path, ""
}

// member is search for the first that is not absent.
func (v value) member(folded string, key uint8) value {
	member := v.search(v.at+1, folded, key)
	for member.exists() && member.absent() {
		member = v.search(member.node().next, folded, key)
	}
	return member
}

// pathFrom spells the way to the field from a value that holds it, as in "fields.status.name".
func (f field) pathFrom(outer value) string {
	path := ""
	for f.exists() && outer != f.value {
		inner, index := value{outer.document, outer.at + 1}, 0
		for ; inner.node().next <= f.at; index++ {
			inner.at = inner.node().next
		}
		switch {
		case outer.isList() && f.indexed:
			path += "[" + strconv.Itoa(index) + "]"
		case outer.isObject() && !spells(inner.name(), "nodes"):
			path = joinPath(path, inner.name())
		}
		outer = inner
	}
	return path
}

// object is a value in which many names are looked up, most of them in vain.
type object struct {
	value
	// keys has the keyBit of each member, so a name that is not there costs no search.
	keys uint64
	// repeated has the bits that several members have. Only their names can be there twice.
	repeated uint64
	// nesting has the bits of lists and objects. Only their names can begin a longer path.
	nesting uint64
}

func keyBit(key uint8) uint64 { return 1 << (key % 64) }

func (v value) object() object {
	o := object{value: v}
	for member := range v.members() {
		bit := keyBit(member.node().key)
		o.repeated |= o.keys & bit
		o.keys |= bit
		if member.isList() || member.isObject() {
			o.nesting |= bit
		}
	}
	return o
}

// lookup is a path that is ready to be looked up in many objects.
type lookup struct {
	name, rest string
	key        uint8
}

func lookupOf(path string) lookup {
	name, rest := cutStep(path)
	return lookup{name, rest, keyOf(name)}
}

// mayHave reports whether a lookup is worth a search.
func (o *object) mayHave(l *lookup) bool {
	if l.rest != "" {
		return o.nesting&keyBit(l.key) != 0
	}
	return o.keys&keyBit(l.key) != 0
}

// find is get, and also notices a name that is given twice.
func (o object) find(path string) field {
	if l := lookupOf(path); o.mayHave(&l) {
		return o.lookUp(&l)
	}
	return field{}
}

func (o *object) lookUp(l *lookup) field {
	found := field{value: o.member(l.name, l.key)}
	if l.rest != "" {
		return found.descend(l.rest)
	}
	found.twice = o.repeated&keyBit(l.key) != 0 && o.contradicts(l.name, found.value)
	return found
}

// contradicts reports whether a member of the folded name says something else than the first.
func (o object) contradicts(folded string, first value) bool {
	word := first.word()
	for member := range o.named(folded) {
		if !member.absent() && member.json() != first.json() && (word == "" || member.word() != word) {
			return true
		}
	}
	return false
}

// has reports whether any of the paths leads to a value.
func (o object) has(paths ...string) bool {
	for _, path := range paths {
		if o.find(path).exists() {
			return true
		}
	}
	return false
}

// mention returns the first member of a folded name, even a null one.
func (o object) mention(folded string) value {
	key := keyOf(folded)
	if o.keys&keyBit(key) == 0 {
		return value{}
	}
	return o.search(o.at+1, folded, key)
}

// mentions reports whether any of the names is there, even as null.
func (o object) mentions(names ...string) bool {
	for _, name := range names {
		if o.mention(name).exists() {
			return true
		}
	}
	return false
}
