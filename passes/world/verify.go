package world

import (
	"errors"
	"fmt"
	"math"
)

// Verify returns the first dangling reference or invalid value in the world. It looks only at what has changed since
// it last passed.
func (w *World) Verify() error {
	var first error
	k := reading(func(r Ref) {
		if first != nil || w.Exists(r.To.Kind, r.To.ID) {
			return
		}
		from := w.Describe(r.From.Kind, r.From.ID)
		if r.To.ID == None {
			first = fmt.Errorf("%q of %s is not an index", r.Slot, from)
		} else {
			first = fmt.Errorf("%q of %s refers to %s, which does not exist", r.Slot, from, w.Describe(r.To.Kind, r.To.ID))
		}
	})
	w.walkColumns(k, func(c *column) bool { return w.deleted || !c.verified }, nil)
	if first != nil {
		return first
	}
	if asset := w.Resource("asset"); asset != "" && !asset.Get("version").IsText() {
		return fmt.Errorf(`"asset" of the world is %s, which has no "version"`, asset.Brief())
	}
	for _, name := range w.components.names {
		if err := w.verifyComponent(name); err != nil {
			return err
		}
	}
	if err := w.verifyItems(); err != nil {
		return err
	}
	for _, a := range w.attachments {
		if a.World != nil {
			if err := a.World.Verify(); err != nil {
				return fmt.Errorf("in the file %s: %w", a.Suffix, err)
			}
		}
	}
	for kind := range w.tables {
		w.tables[kind].rows.verified = true
	}
	for _, n := range []*named{&w.components, &w.resources} {
		for _, c := range n.columns {
			c.verified = true
		}
	}
	w.deleted, w.lastNames = false, nil
	return nil
}

func (w *World) verifyComponent(name string) error {
	c := w.components.columns[name]
	if c.verified {
		return nil
	}
	var numbers [16]float64
	var want string
	var valid func(JSON) bool
	switch name {
	case "name":
		want, valid = "text", JSON.IsText
	case Model:
		want, valid = "a reference to a model", func(j JSON) bool { s, _ := j.Symbol(); return s.Form == HardRef }
	case "extensions":
		want, valid = "an object", JSON.IsObject
	case "mesh", "skin", "camera":
		want, valid = "an index", func(j JSON) bool { return j.ID() != None }
	case "translation", "scale":
		want, valid = "three numbers", func(j JSON) bool { return plainNumbers(j) == 3 || j.Floats(numbers[:3]) }
	case "matrix":
		want, valid = "sixteen numbers", func(j JSON) bool { return j.Floats(numbers[:]) }
	case "rotation":
		want, valid = "a quaternion of length 1", func(j JSON) bool {
			const tolerance = 0.05 // exporters round, some to two places
			q := numbers[:4]
			return j.Floats(q) && math.Abs(q[0]*q[0]+q[1]*q[1]+q[2]*q[2]+q[3]*q[3]-1) < tolerance
		}
	default:
		return nil
	}
	for e, value := range c.all() {
		if !valid(value) {
			return fmt.Errorf("%q of %s is %s, not %s", name, w.Describe(Node, e), value.Brief(), want)
		}
	}
	return nil
}

// plainNumbers counts the elements of a list of numbers that are too short to overflow, without converting them. It
// returns 0 for anything else.
func plainNumbers(list JSON) int {
	const short = 300
	if !list.IsList() || len(list) > short || list == "[]" {
		return 0
	}
	n := 1
	for _, c := range list[1 : len(list)-1].view() {
		if c == ',' {
			n++
		} else if c < '-' || c > '9' {
			return 0
		}
	}
	return n
}

func (w *World) verifyItems() error {
	stale := func(kind Kind) bool { return !w.tables[kind].rows.verified }
	for _, step := range []struct {
		kind  Kind
		stale bool
		check func(ID, JSON) error
	}{
		{Buffer, stale(Buffer), w.verifyBuffer},
		{BufferView, stale(BufferView) || stale(Buffer), w.verifyView},
		{Accessor, stale(Accessor) || stale(BufferView), w.verifyAccessor},
		{Mesh, stale(Mesh), verifyMesh},
	} {
		if !step.stale {
			continue
		}
		for id, item := range w.Items(step.kind) {
			if err := step.check(id, item); err != nil {
				return fmt.Errorf("%s %w", w.Describe(step.kind, id), err)
			}
		}
	}
	return nil
}

func (w *World) verifyBuffer(id ID, buffer JSON) error {
	length := buffer.Get("byteLength").Int()
	if length < 0 {
		return errors.New("has no valid byteLength")
	}
	if blob := w.Blob(Buffer, id); blob != nil && blob.Size() < length {
		return fmt.Errorf("should have %d bytes, but has %d", length, blob.Size())
	}
	return nil
}

// Compressed returns the name and the object of the meshopt extension of a buffer view, if it has one.
func Compressed(view JSON) (extension string, object JSON) {
	for name, value := range view.Get("extensions").Members() {
		if name == "EXT_meshopt_compression" || name == "KHR_meshopt_compression" {
			return name, value
		}
	}
	return "", ""
}

func (w *World) verifyView(_ ID, view JSON) error {
	ranges := []JSON{view}
	if _, object := Compressed(view); object != "" {
		ranges = append(ranges, object)
	}
	for _, r := range ranges {
		buffer, offset, length := r.Get("buffer").ID(), r.Get("byteOffset").Int(), r.Get("byteLength").Int()
		if buffer == None || offset < 0 || length <= 0 {
			return errors.New("has no valid buffer, byteOffset and byteLength")
		}
		if offset+length > w.Item(Buffer, buffer).Get("byteLength").Int() {
			return fmt.Errorf("lies outside %s", w.Describe(Buffer, buffer))
		}
	}
	return nil
}

func (w *World) verifyAccessor(id ID, _ JSON) error {
	s := w.Span(id)
	if s.Type != "" && s.Component > 0 && s.ElementSize() == 0 {
		return nil // an extension may define more types
	}
	if err := w.checkSpan(s); err != nil || s.Sparse == "" {
		return err
	}
	indices, values := s.SparseSpans()
	if indices.View == None || values.View == None {
		return errors.New("has sparse data with no buffer view")
	}
	if err := w.checkSpan(indices); err != nil {
		return err
	}
	return w.checkSpan(values)
}

func verifyMesh(_ ID, mesh JSON) error {
	if primitives := mesh.Get("primitives"); !primitives.IsList() || primitives == "[]" {
		return errors.New("has no primitives")
	}
	return nil
}
