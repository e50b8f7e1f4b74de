{ words += $1 }
END { print words " words" }
