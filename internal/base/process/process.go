// Package process reads what other processes use of the machine.
package process
