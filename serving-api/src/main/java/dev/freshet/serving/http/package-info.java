/** The HTTP API. Internal. */
@Internal
@NullMarked
package dev.freshet.serving.http;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
