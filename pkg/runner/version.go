package runner

// Version is the version of the plugins and of the weir command. The packages' names are read from this line.
const Version = "0.3.0"
