package runner

import "time"

func init() { claimTime = time.Millisecond }
