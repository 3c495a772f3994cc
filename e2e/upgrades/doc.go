// Package upgrades makes up charts and their next versions, asks `fieldwatch helm upgrade` about each upgrade,
// and then has the real Helm run it.
package upgrades
