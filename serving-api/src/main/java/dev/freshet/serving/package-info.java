/** One running instance, and the calls that it answers over any transport. Internal. */
@Internal
@NullMarked
package dev.freshet.serving;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
