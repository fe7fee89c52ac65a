/** One partition's records: on the heap, in RocksDB, and the structures laid over them. Internal. */
@NullMarked
package dev.freshet.store.state;

import org.jspecify.annotations.NullMarked;
