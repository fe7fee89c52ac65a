/** The {@code freshet} command. Internal. */
@Internal
@NullMarked
package dev.freshet.cli;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
