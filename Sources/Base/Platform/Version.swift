/// What `--version` prints and exported files carry.
package let programVersion = "0.2.0"
