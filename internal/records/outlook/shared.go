package outlook

// shared fits when the writer and the owner both hold the field.
func shared(c *Case) string {
	switch shares := c.owner.shares; {
	case shares == nil || c.isHidden:
		return ""
	case shares.IsScan():
		return "In the " + scanName(shares) + ", both " + c.Manager + " and the owner hold it."
	default:
		return "The owner held it too at " + when(shares) + "."
	}
}
