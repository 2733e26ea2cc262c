package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Field is one setting of a Settings value, through which it can be read and changed.
type Field struct {
	// Name is the one in the settings file.
	Name  string
	tag   reflect.StructTag
	value reflect.Value
}

// Fields lists every setting.
func (s *Settings) Fields() (fields []Field) {
	for declared, value := range reflect.ValueOf(s).Elem().Fields() {
		fields = append(fields, Field{Name: declared.Tag.Get("json"), tag: declared.Tag, value: value})
	}
	return fields
}

// ServiceFields lists the settings that the running service takes.
func (s *Settings) ServiceFields() []Field {
	return slices.DeleteFunc(s.Fields(), func(field Field) bool { return field.tag.Get("only") == "stack" })
}

// Flag is the setting's name on the command line, with no dashes before it.
func (f Field) Flag() string { return strings.ReplaceAll(f.Name, "_", "-") }

// Variable is the setting's name in the environment.
func (f Field) Variable() string { return "HANDOFFWATCH_" + strings.ToUpper(f.Name) }

// Help is the flag's usage, with the name of its value in backquotes.
func (f Field) Help() string {
	return strings.NewReplacer("{", "`", "}", "`").Replace(f.tag.Get("help"))
}

// Pointer returns a *bool, *string, *int or *int64 to the setting's value. A number that is not set gives a nil one.
func (f Field) Pointer() any {
	if f.value.Kind() == reflect.Pointer {
		return f.value.Interface()
	}
	return f.value.Addr().Interface()
}

// Text is the value as a variable holds it, or "" if it is not set.
func (f Field) Text() string {
	value := reflect.Indirect(f.value)
	if !value.IsValid() {
		return ""
	}
	return fmt.Sprint(value)
}

// Check says what is wrong with the value, in words that follow the setting's name.
func (f Field) Check() error {
	if f.Text() == "" {
		return nil
	}
	return f.checkText(f.Text())
}

func (f Field) checkText(text string) error {
	if rule := f.tag.Get("check"); rule != "" {
		return rules[rule](text)
	}
	return nil
}

// set gives the setting a value from text, unless its rule or its type refuses that.
func (f Field) set(text string) error {
	if err := f.checkText(text); err != nil {
		return err
	}
	switch f.value.Kind() {
	case reflect.Bool:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("must be true or false")
		}
		f.value.SetBool(on)
	case reflect.Pointer:
		number, err := strconv.ParseInt(text, 10, f.value.Type().Elem().Bits())
		if err != nil {
			return errors.New("must be a whole number")
		}
		f.value.Set(reflect.New(f.value.Type().Elem()))
		f.value.Elem().SetInt(number)
	default:
		f.value.SetString(text)
	}
	return nil
}

// Named puts a setting's name before its error. Nil stays nil.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
