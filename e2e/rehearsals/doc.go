// Package rehearsals checks previews and plans against the truth. A seeded
// generator edits real objects on a real API server, and the real owner then
// applies: once as things are, and once after the plan's script.
package rehearsals
