/** The HTTP API. Internal. */
@NullMarked
package dev.freshet.serving.http;

import org.jspecify.annotations.NullMarked;
