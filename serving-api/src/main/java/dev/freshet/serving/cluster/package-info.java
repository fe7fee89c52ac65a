/** Calls between the instances of a deployment. */
@NullMarked
package dev.freshet.serving.cluster;

import org.jspecify.annotations.NullMarked;
