// Package warm imports what tests commonly do, so that the image's build cache has it.
package warm

import (
	_ "bufio"
	_ "container/heap"
	_ "container/list"
	_ "encoding/json"
	_ "maps"
	_ "math/big"
	_ "net/http/httptest"
	_ "regexp"
	_ "slices"
	_ "testing"
)
