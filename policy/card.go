package policy

// Current returns the card with the version that this program writes.
func (c Card) Current() Card {
	c.Version = cardVersion
	return c
}
