package dev.freshet.engine.online;

import dev.freshet.decoding.Event;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.engine.time.Token;

/**
 * An event that is to be decided now.
 *
 * @param recorded where Kafka has it, or nothing if it is only being scored
 */
public record IncomingEvent(Event event, Token recorded, PolicyTime policyTime) {}
