package runner

// Save writes store_file, as the saver does at each store_interval.
func (r *Runner) Save() error { return r.save() }
