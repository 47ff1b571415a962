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

/** After a crash, leaves out the methods that have an outcome. */
public class MouseFilter implements PostDiscoveryFilter {
    private final Set<String> done = new HashSet<>();

    public MouseFilter() throws IOException {
        String list = System.getProperty("mouse.done");
        if (list != null) {
            done.addAll(Files.readAllLines(Paths.get(list)));
        }
    }

    public FilterResult apply(TestDescriptor test) {
        Object source = test.getSource().orElse(null);
        if (source instanceof MethodSource) {
            MethodSource method = (MethodSource) source;
            return FilterResult.includedIf(
                    !done.contains(method.getClassName() + "#" + method.getMethodName()));
        }
        return FilterResult.includedIf(true);
    }
}
