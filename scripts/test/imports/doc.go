// Package imports has only tests: they hold the module to the rules of docs/architecture.md,
// and the manual to links that resolve.
package imports
