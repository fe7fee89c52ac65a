/** Features at past events and instants, from files or topics and without a running pipeline. Internal. */
@NullMarked
package dev.freshet.offline.replay;

import org.jspecify.annotations.NullMarked;
