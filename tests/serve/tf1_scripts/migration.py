WHOSE = "own module"
