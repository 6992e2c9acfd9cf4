// Package shipping tests what users get: the demo, the packages, the containers,
// and the configurations for two tiers and for Kubernetes.
package shipping
