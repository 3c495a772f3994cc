// Package analysis says who changed, or who holds, which fields of an object
// that a controller manages. It is what the webhook and the scan run, and it
// does no I/O, so a controller can call it in its own loop.
//
// [Judge] takes the two versions around one write, and [Inspect] a single
// object. Both take typed or unstructured objects, which must still have their
// managedFields. Their results are complete: nothing is cut or worded.
// [HandOver] prepares a revert, which the owner's next apply completes.
package analysis
