/** The API for defining a pipeline. Start at {@link dev.freshet.api.Pipeline}. */
@NullMarked
package dev.freshet.api;

import org.jspecify.annotations.NullMarked;
