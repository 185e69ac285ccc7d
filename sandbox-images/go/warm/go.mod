module warm

go 1.21
