# Builds the program from sources that recipe.py has rewritten. Those in src/ never change.
FORTFLOW ?= fortflow
FC = gfortran
FFLAGS ?= -O2

# In the order in which they must be compiled.
SOURCES = src/physics.f90 src/heat.f90
REWRITTEN = $(SOURCES:src/%=build/%)

build/heat: $(REWRITTEN)
	$(FC) $(FFLAGS) -Jbuild $(REWRITTEN) -o $@

# One run makes them all, since a change to one file can alter what is inlined in another.
$(REWRITTEN) &: $(SOURCES) recipe.py
	$(FORTFLOW) run recipe.py src -o build

# A refusal fails the run but still writes the files. They must not pass for up to date.
.DELETE_ON_ERROR:
