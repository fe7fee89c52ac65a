package dev.freshet.policy.lists;

import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The lists, by name. All scorers share them. One thread writes, and any may read. */
public final class Lists {
    private static final Pattern NAME = Pattern.compile("[A-Za-z][\\w-]{0,99}");

    private final Map<String, ListHistory> byName = new ConcurrentHashMap<>();

    public static String checkedName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw RequestException.badInput(
                    "the list " + Messages.quote(name)
                            + " needs a name that starts with a letter and has up to 100 letters, digits, dashes and underscores");
        }
        return name;
    }

    /** It makes one that is new. */
    public ListHistory toChange(String name) {
        return byName.computeIfAbsent(name, any -> new ListHistory());
    }

    public ListHistory named(String name) {
        ListHistory list = byName.get(name);
        if (list == null) {
            throw new RequestException(RequestException.Kind.UNKNOWN_NAME, Messages.unknown("list", name, names()));
        }
        return list;
    }

    /** A list that does not exist is empty. */
    public boolean has(String name, String value, PolicyTime time) {
        ListHistory list = byName.get(name);
        return list != null && list.has(value, time);
    }

    public SortedSet<String> names() {
        return new TreeSet<>(byName.keySet());
    }

    public long bytes() {
        return byName.values().stream().mapToLong(ListHistory::bytes).sum();
    }
}
