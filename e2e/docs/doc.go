// Package docs keeps the manual true: it follows the links, reads the programs' help, checks the verbs and
// flags of every command that the manual shows, and runs the demo.
//
// It also runs the console blocks of the README, the tutorial and the incident guide. A command there must print
// the lines below it, in order, where … is any text. It must also succeed, unless `echo $?` follows.
package docs
