package outlook

import (
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// componentsFight fits when the owner has moved an object back to a component that it had taken it from, and that may still be going on.
func componentsFight(c *Case) string {
	if c.Change != Moved || !c.isOpen() || !c.isMovedBack() || c.object.Cluster.Last.Sub(c.Last) >= peace {
		return ""
	}
	return "The components " + c.Write.MovedFrom + " and " + c.Write.MovedTo + " both send it. It has moved " +
		printable.Count(len(c.moves()), "time") + ", last at " + when(c.Write) + ". Take it out of one of them."
}

// movedOnce fits any other move, which is the owner's own business.
func movedOnce(c *Case) string {
	if c.Change != Moved {
		return ""
	}
	return "The owner moved it from the component " + c.Write.MovedFrom + " to " + c.Write.MovedTo + " at " + when(c.Write) + "."
}

func (c *Case) isMovedBack() bool {
	hasLeft := map[string]bool{}
	for _, move := range c.moves() {
		hasLeft[move.MovedFrom] = true
	}
	return hasLeft[c.Write.MovedTo]
}

// moves returns those of every user up to the case's last, because each component may have a ServiceAccount of its own.
func (c *Case) moves() (moves []*history.Event) {
	for i := range c.object.Events[:c.Write.Index+1] {
		if e := &c.object.Events[i]; e.IsMove() && e.Fate.Counts() && e.Life == c.Write.Life {
			moves = append(moves, e)
		}
	}
	return moves
}
