/** What an instance keeps on its disk of the deployment's own topics, so that it can be searched. */
@Internal
@NullMarked
package dev.freshet.kafka.index;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
