/** One partition's records: on the heap, in RocksDB, and the structures laid over them. Internal. */
@Internal
@NullMarked
package dev.freshet.store.state;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
