# The rules follow calls from file to file, so all the files go to one process.
- id: fortflow-check
  name: fortflow check
  description: Find bugs in data flow, and arrays that are slow to compile.
  entry: fortflow check
  language: python
  files: (?i)\.(f|for|ftn|f77|fpp|f90|f95|f03|f08|f18|f23)$
  require_serial: true
- id: fortflow-fix
  name: fortflow check --fix
  description: Make the safe fixes, and report what remains.
  entry: fortflow check --fix --write
  language: python
  files: (?i)\.(f|for|ftn|f77|fpp|f90|f95|f03|f08|f18|f23)$
  require_serial: true
