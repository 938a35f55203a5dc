// Package version tells a binary what to print for --version. It lives with the
// gateway, which may import nothing else of Agentfold's.
package version

import "runtime/debug"

// Of returns the version that the linker stamped or, after go install, the
// module's.
func Of(stamped string) string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" {
		return info.Main.Version
	}
	return stamped
}
