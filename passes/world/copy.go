package world

import "slices"

// A Copier copies entities of one world into another, with all that they use. Meshes, materials and the like are copied
// once however often they are placed; entities, skins and animations once for each placement.
type Copier struct {
	to, from *World
	source   []string
	ids      [Root][]ID // in to, plus one
	placed   []Item     // what the current placement has copied for itself
	queue    []Item     // copied, but with indices still to translate
	walker   *walker
	animated map[ID][]ID // the animations that target each entity; under None, those that target anything else
	shared   bool        // the channels that target something else have been copied
}

// CopierFrom prepares to copy out of another world. Whatever is copied gets the sources given, beside its own. The
// contract must provide Anything.
func (w *World) CopierFrom(from *World, sources ...string) *Copier {
	c := &Copier{to: w, from: from, source: append(from.Sources(Root, 0), sources...), animated: map[ID][]ID{}}
	for kind := range Root {
		c.ids[kind] = make([]ID, from.Len(kind))
	}
	c.walker = newWalker(func(r Ref) ID { return c.id(r.To) })
	for id, animation := range from.Items(Animation) {
		for _, channel := range animation.Get("channels").Elements() {
			e := None
			if target := ChannelTarget(channel); target.Kind == Node {
				e = target.ID
			}
			c.animated[e] = append(c.animated[e], id)
		}
	}
	return c
}

// ChannelTarget returns what a channel of an animation moves. Its ID is None when the channel does not say.
func ChannelTarget(channel JSON) Item {
	target := Item{Root, None}
	reading(func(r Ref) { target = r.To }).item(Item{Kind: Animation}, `{"channels":`+channel+`}`)
	return target
}

// Place copies some entities, and all below them, under a parent; under None they become roots of the main scene. It
// returns the copies of those entities. Others that they need, such as joints, come too, with their whole hierarchy, and
// so do the channels of animations that move what was copied.
func (c *Copier) Place(roots []ID, parent ID) []ID {
	if !c.to.allowed(provide, Anything, Root, 0) {
		return nil
	}
	for _, item := range c.placed {
		c.ids[item.Kind][item.ID] = 0
	}
	c.placed = c.placed[:0]
	copies := make([]ID, len(roots))
	for i, root := range roots {
		copies[i] = c.subtree(root, c.to.Spawn("", parent))
	}
	c.drain()
	c.animations()
	c.drain()
	for _, list := range []string{"extensionsUsed", "extensionsRequired", declaredOnly} {
		for _, name := range c.from.Resource(list).Elements() {
			c.to.listExtension(list, name.Text())
		}
	}
	return copies
}

// Copy copies an item that no entity need use, and returns the copy.
func (c *Copier) Copy(kind Kind, id ID) ID {
	if !c.to.allowed(provide, Anything, Root, 0) {
		return None
	}
	defer c.drain()
	return c.id(Item{kind, id})
}

// Copied returns the copy of an item, in the last placement, or None.
func (c *Copier) Copied(kind Kind, id ID) ID { return c.ids[kind][id] - 1 }

func (c *Copier) subtree(root, copied ID) ID {
	for _, e := range c.from.Subtree(root) {
		id := copied
		if e != root && id != None {
			if c.Copied(Node, e) != None {
				continue
			}
			id = c.to.spawn("", c.Copied(Node, c.from.Parent(e)), nil)
		}
		if id == None {
			return None
		}
		c.note(Item{Node, e}, id)
	}
	return copied
}

func (c *Copier) note(item Item, id ID) {
	c.ids[item.Kind][item.ID] = id + 1
	c.queue = append(c.queue, item)
	if item.Kind == Node || item.Kind == Skin {
		c.placed = append(c.placed, item)
	}
}

func (c *Copier) id(item Item) ID {
	if !c.from.Exists(item.Kind, item.ID) {
		return None
	}
	if id := c.Copied(item.Kind, item.ID); id != None {
		return id
	}
	switch item.Kind {
	case Node:
		top := item.ID
		for p := c.from.Parent(top); p != None && c.Copied(Node, p) == None; p = c.from.Parent(p) {
			top = p
		}
		c.subtree(top, c.to.spawn("", None, nil))
		return c.Copied(Node, item.ID)
	case Variant: // variants of one name are one variant
		name := c.from.Item(Variant, item.ID).Get("name")
		for id, variant := range c.to.Items(Variant) {
			if variant.Get("name") == name {
				c.ids[Variant][item.ID] = id + 1
				return id
			}
		}
	}
	id := c.to.add(item.Kind, "{}")
	if id != None {
		c.note(item, id)
	}
	return id
}

func (c *Copier) drain() {
	plain := ListOf(slices.Compact(slices.Sorted(slices.Values(c.source))), Text).NonEmpty()
	for i := 0; i < len(c.queue) && c.to.err == nil; i++ {
		item := c.queue[i]
		id := c.Copied(item.Kind, item.ID)
		c.to.tables[item.Kind].sources.set(id, plain)
		c.to.AddSources(item.Kind, id, c.from.Sources(item.Kind, item.ID)...)
		if item.Kind != Node {
			c.to.tables[item.Kind].rows.set(id, c.walker.item(item, c.from.Item(item.Kind, item.ID)))
			c.to.setBlob(item.Kind, id, c.from.Blob(item.Kind, item.ID))
			continue
		}
		for name, value := range c.from.Components(item.ID) {
			if holdsIndices(Node, name) {
				value = c.walker.member(item, name, value)
			}
			c.to.fail(c.to.components.set(id, name, value))
		}
	}
	c.queue = c.queue[:0]
}

func (c *Copier) animations() {
	var ids []ID
	for _, item := range c.placed {
		if item.Kind == Node {
			ids = append(ids, c.animated[item.ID]...)
		}
	}
	first := !c.shared
	if c.shared = true; first {
		ids = append(ids, c.animated[None]...)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		animation := KeepChannels(c.from.Item(Animation, id), func(target Item) bool {
			return target.ID != None && c.Copied(target.Kind, target.ID) != None && (first || target.Kind == Node)
		})
		if animation != "" {
			copied := c.to.add(Animation, c.walker.item(Item{Animation, id}, animation))
			c.to.AddSources(Animation, copied, append(c.from.Sources(Animation, id), c.source...)...)
		}
	}
}

// KeepChannels returns an animation with only the channels whose target keep chooses, and the samplers that they use.
// With no channel left it is absent.
func KeepChannels(animation JSON, keep func(target Item) bool) JSON {
	channels, samplers := animation.Get("channels").Slice(), animation.Get("samplers").Slice()
	kept := slices.DeleteFunc(slices.Clone(channels), func(channel JSON) bool { return !keep(ChannelTarget(channel)) })
	if len(kept) == 0 {
		return ""
	}
	if len(kept) == len(channels) {
		return animation
	}
	var used []JSON
	numbers := map[ID]int{}
	for i, channel := range kept {
		if old := channel.Get("sampler").ID(); old != None && int(old) < len(samplers) {
			if _, seen := numbers[old]; !seen {
				numbers[old], used = len(used), append(used, samplers[old])
			}
			kept[i] = channel.With("sampler", Int(numbers[old]))
		}
	}
	return animation.With("channels", List(kept...)).With("samplers", List(used...))
}
