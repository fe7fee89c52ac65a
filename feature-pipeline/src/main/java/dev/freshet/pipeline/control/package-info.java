/** What all instances and versions of a deployment agree on, as the notices of its control topic add up. Internal. */
@NullMarked
package dev.freshet.pipeline.control;

import org.jspecify.annotations.NullMarked;
