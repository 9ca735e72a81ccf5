# Native code finds these classes, their fields and their constructors by name.
-keep class dunnock.** { *; }
