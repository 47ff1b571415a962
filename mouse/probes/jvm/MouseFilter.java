package mouse.probe;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;

/** Leaves out the methods that have an outcome, and those that were not asked for. */
public class MouseFilter implements PostDiscoveryFilter {
    private final Set<String> done = listed("mouse.done");
    private final Set<String> only = listed("mouse.only"); // `Class#method`, or `Class#` for all

    public MouseFilter() throws IOException {}

    public FilterResult apply(TestDescriptor test) {
        Object source = test.getSource().orElse(null);
        // A test may launch tests of its own.
        if (!(source instanceof MethodSource) || MouseProbe.isInARun()) {
            return FilterResult.includedIf(true);
        }
        MethodSource method = (MethodSource) source;
        String name = method.getClassName() + "#" + method.getMethodName();
        boolean isAskedFor = only.isEmpty() || only.contains(name)
                || only.contains(method.getClassName().split("\\$")[0] + "#");
        return FilterResult.includedIf(isAskedFor && !done.contains(name));
    }

    private static Set<String> listed(String property) throws IOException {
        String list = System.getProperty(property);
        return list == null ? new HashSet<>() : new HashSet<>(Files.readAllLines(Paths.get(list)));
    }
}
