package dev.freshet.serving.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The bearer tokens that an instance takes. Without any, every caller has every right. */
public final class Tokens {
    public static final Tokens NONE = new Tokens(List.of());

    private static final String SCHEME = "Bearer ";
    private static final Pattern LINE = Pattern.compile(
            "((?:(?:read|write|policy|admin),)*(?:read|write|policy|admin))\\s+([\\w.~+/=-]{16,})(?:\\s+(\\P{Cntrl}{1,100}))?");
    private static final Set<Right> ALL = EnumSet.allOf(Right.class);

    @SuppressWarnings("ArrayRecordComponent") // Never changed, and never printed.
    private record Grant(byte[] token, Set<Right> rights, String holder) {}

    private final List<Grant> grants;

    private Tokens(List<Grant> grants) {
        this.grants = grants;
    }

    /** Reads lines of rights and a token, such as {@code read,write TOKEN}. A refusal never quotes one. */
    public static Tokens parse(String text, String origin) {
        List<Grant> grants = new ArrayList<>();
        List<String> lines = text.lines().map(String::strip).toList();
        for (int index = 0; index < lines.size(); index++) {
            Matcher line = LINE.matcher(lines.get(index));
            if (line.matches()) {
                Set<Right> rights = Pattern.compile(",")
                        .splitAsStream(line.group(1).toUpperCase(Locale.ROOT))
                        .map(Right::valueOf)
                        .collect(Collectors.toSet());
                String holder = Objects.requireNonNullElse(line.group(3), "the token of line " + (index + 1));
                grants.add(
                        new Grant(line.group(2).getBytes(UTF_8), rights.contains(Right.ADMIN) ? ALL : rights, holder));
            } else if (!lines.get(index).isEmpty() && !lines.get(index).startsWith("#")) {
                throw new StartupException(
                        "line " + (index + 1) + " of " + origin
                                + " must be rights (read, write, policy or admin, joined by commas), a space, a token of 16 or more letters, digits and -._~+/=, and optionally its holder's name");
            }
        }
        if (grants.stream().noneMatch(grant -> grant.rights().contains(Right.ADMIN))) {
            throw new StartupException(origin + " needs an admin token, with which instances call each other");
        }
        return new Tokens(grants);
    }

    public boolean isEmpty() {
        return grants.isEmpty();
    }

    /**
     * Refuses a caller whose {@code Authorization} header does not carry a right.
     *
     * @return who holds the token, or null if none is needed
     */
    public @Nullable String require(Right needed, @Nullable String header) {
        if (needed == Right.NONE || isEmpty()) {
            return null;
        }
        boolean given = header != null && header.regionMatches(true, 0, SCHEME, 0, SCHEME.length());
        byte[] token = given
                ? requireNonNull(header).substring(SCHEME.length()).strip().getBytes(UTF_8)
                : new byte[0];
        boolean known = false;
        for (Grant grant : grants) {
            // Its time depends only on the length of the caller's token, so timing reveals nothing of ours.
            if (MessageDigest.isEqual(token, grant.token())) {
                if (grant.rights().contains(needed)
                        || (needed == Right.LABEL
                                && (grant.rights().contains(Right.WRITE)
                                        || grant.rights().contains(Right.POLICY)))) {
                    return grant.holder();
                }
                known = true;
            }
        }
        throw known
                ? new RequestException(
                        RequestException.Kind.FORBIDDEN,
                        "this call needs a token with the right '"
                                + (needed == Right.LABEL
                                        ? "write' or 'policy"
                                        : needed.name().toLowerCase(Locale.ROOT)) + "'")
                : new RequestException(
                        RequestException.Kind.UNAUTHENTICATED,
                        given ? "the bearer token is not known" : "this call needs a bearer token");
    }

    /** The header with which this instance calls the others, if it needs one. */
    public Optional<String> ownHeader() {
        return grants.stream()
                .filter(grant -> grant.rights().contains(Right.ADMIN))
                .findFirst()
                .map(grant -> SCHEME + new String(grant.token(), UTF_8));
    }
}
