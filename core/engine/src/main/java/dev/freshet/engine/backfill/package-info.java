/** Bringing a revision into force: reading its sources' history, and saying when each step is due. Internal. */
@Internal
@NullMarked
package dev.freshet.engine.backfill;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
