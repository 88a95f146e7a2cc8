// Usage: check PORT DATABASE AUTH binary|http. Prints the rows that gohive reads, then the text of an error.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/beltran/gohive"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	configuration := gohive.NewConnectConfiguration()
	configuration.Username, configuration.Password = "gopher", "x"
	configuration.Database, configuration.TransportMode = os.Args[2], os.Args[4]
	var port int
	fmt.Sscan(os.Args[1], &port)
	connection, err := gohive.Connect("127.0.0.1", port, os.Args[3], configuration)
	must(err)
	defer connection.Close()

	ctx, cursor := context.Background(), connection.Cursor()
	defer cursor.Close()
	cursor.Exec(ctx, "SELECT id, name, tags FROM people ORDER BY id")
	must(cursor.Err)
	for cursor.HasMore(ctx) {
		row := cursor.RowMap(ctx)
		must(cursor.Err)
		fmt.Println(row["id"], row["name"], row["tags"])
	}
	cursor.Exec(ctx, "SELECT * FROM missing")
	fmt.Println(cursor.Err.(gohive.HiveError).Message)
}
