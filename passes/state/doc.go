// Package state is a world's variants: axes, conditions on them, overrides, and the pass resolve-state.
//
// It promises that resolving in two steps gives what one step gives, that it never invents a state, and that nothing
// which was resolved away stays in the world.
//
// In a glTF file the data is under extras.galley. Each member may also be a string that holds the JSON, which is how
// Blender exports a custom property.
//
//	on the root                     axes    [Axes], global unless one names its owner
//	                                state   [Assignment], the saved state
//	on a node                       axes    [Axes], scoped to the node and its descendants
//	                                state   [Assignment] of the axes scoped to the node, or of the model that it places
//	                                states  [Overrides]
//	                                placed  on a root of a placed model, while its state is open: see [Placement]
//	on a node, mesh or primitive    when    [Condition]
package state
