// Package delivery has no code. Its tests put Weir in ordinary pipelines that lose nothing without it, and require
// that they lose nothing with it. With -stock they leave Weir out, to show that the pipelines are such.
package delivery
